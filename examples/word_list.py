"""Learn grounded meanings from only a word list. Requires the extra `models`."""

from wordstrata import HMSGE, Workspace

WORDS = ["owl", "hawk", "sparrow", "bat_(animal)", "bat_(baseball)", "racket", "hammer", "crane"]
WORDS += ["violin", "cello", "banjo", "peach", "plum", "lemon", "canoe", "yacht"]

with Workspace("wordstrata-examples") as ws:
    visual = ws.ingest(WORDS, modality="prototypes", prototypes=True)
    ws.ingest(WORDS, modality="glosses", glosses=True)
    for sense in visual.senses:
        print(f"{sense['word']} ({len(sense['alternatives'])} other senses): {sense['gloss']}")

    ws.train(HMSGE(), name="grounded", modalities=["prototypes", "glosses"])
    print(ws.neighbours("bat_(animal)", at="grounded", k=3))
