"""The parts of metrics that are too large for a task type's file, or that several types share."""
