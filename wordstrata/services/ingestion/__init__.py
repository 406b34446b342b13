"""Store ingested modalities and word attributes."""
