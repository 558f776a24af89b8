"""LoCoMo (Maharana et al. 2024): its conversations, and the suite of its own questions."""
