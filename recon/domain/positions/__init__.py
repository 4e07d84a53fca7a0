"""Compares a clearer's holdings with the firm's."""
