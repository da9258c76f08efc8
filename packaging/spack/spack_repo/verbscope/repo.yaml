repo:
  namespace: verbscope
  api: v2.0
