"""What is passed on: the HTML report and the tenants' workbooks."""
