"""Ties the firm's fills to records that share no order id with them: a clearer's statement, or a plain list of trades.

The scope of a match is then an account's day in one instrument and side, where it is otherwise an order.
`fold.StatementFold` runs the steps: `cover`, `screen`, `tying`, `moves`, `corroboration` and `narrowing`.
"""
