interval: 90s
