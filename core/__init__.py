"""What every other package builds on: the nouns, errors, words, files and escaping."""
