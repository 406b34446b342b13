"""Find the terms whose neighbours differ between two encoders. Requires the extra `models`."""

from wordstrata import Workspace

MODELS = ["sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L12-v2"]
TERMS = ["refund", "chargeback", "invoice", "receipt", "late fee", "overdraft", "wire transfer"]
TERMS += ["password reset", "locked account", "two-factor code", "lost card", "stolen card"]
TERMS += ["mortgage", "interest rate", "credit limit", "exchange rate", "branch", "cash machine"]

with Workspace("wordstrata-examples") as ws:
    before, after = (
        ws.ingest(TERMS, modality="terms", encoder=model, replace=True) for model in MODELS
    )
    diff = ws.diff(before.ref, after.ref)
    print(f"Neighbour overlap: {diff.overlap:.0%}")
    print(diff.words[["word", "change", "gained", "lost"]].head())
