"""What a flow needs around it: a Prefect server, and logs."""
