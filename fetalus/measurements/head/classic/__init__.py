"""The published HC pipeline of van den Heuvel, de Bruijn, de Korte and van Ginneken (2018)."""
