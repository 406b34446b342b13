"""Read the edges of a graph as a modality, and embed them."""
