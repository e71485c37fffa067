"""What stages cost in time, money and disk space. Start reading at `quote.Pricer`."""
