"""FIX 4.0 to 5.0 logs: execution reports, trade capture reports and orders."""
