repo:
  namespace: mproof
  api: v2.2
