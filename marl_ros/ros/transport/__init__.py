"""The wire format, quality of service and discovery."""
