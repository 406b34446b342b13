"""Skip-gram, and its multimodal models A and B (Lazaridou, Pham and Baroni)."""
