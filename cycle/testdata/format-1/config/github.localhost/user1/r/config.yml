repository:
  name: github.localhost/user1/r
  id: "5000000001"
  forge: github
  aliases:
    - github.localhost/user1/old
feedback: true
roster:
  user1:
    - builder
  user2:
    - reviewer
