"""Score vectors against human judgements, and measure how two versions differ."""
