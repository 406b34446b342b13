"""Hierarchical multimodal similarity graph embedding (HM-SGE)."""
