# What a host is, and what a certificate says about it.
