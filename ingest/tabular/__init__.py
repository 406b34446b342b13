"""One table interface over CSV, TSV, .xlsx, Parquet and DataFrames."""
