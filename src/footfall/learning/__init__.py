"""What every model needs: splits by time, and metrics."""
