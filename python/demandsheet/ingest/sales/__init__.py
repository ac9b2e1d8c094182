"""The sales in any layout, as records and then as the Demand panel."""
