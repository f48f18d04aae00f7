agent:
  id: reviewer
  parent: builder
  checkouts:
    - /src/r
until: done:builder
