"""Statements and payout lists. The page, the PDF and the workbook all show the same sections, and so agree."""
