"""GPU catalogue, prices, plans, storage and the ledger."""
