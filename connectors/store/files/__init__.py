"""The files of a data folder that are no databases."""
