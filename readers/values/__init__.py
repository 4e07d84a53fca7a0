"""Turn a column of text into typed values. Each parser tries the plain form first, and respells only the rest."""
