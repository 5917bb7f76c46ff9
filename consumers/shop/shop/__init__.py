"""The shop: its loop, its clients for other servers, and its behaviours."""
