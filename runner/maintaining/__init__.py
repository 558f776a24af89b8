"""What a maintainer has a model do: judge replies, and make new dialogues."""
