"""Reading what people and models write: words, numbers, dates and reasoning."""
