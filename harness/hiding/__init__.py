"""Keep credentials out of all that initlab prints or stores."""
