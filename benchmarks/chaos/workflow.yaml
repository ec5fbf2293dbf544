# Two tokens park on `review`. Some cases add a task with a deadline, and some an action after the join.
format: 1
key: chaos
title: Under fire
start: request
steps:
  request:
    form:
      - {name: name}
      - {name: mark}
      - {name: kind, type: choice, options: [plain, hurried, booked]}
    next:
      - left
      - right
      - {to: urgent, when: request.kind == "hurried"}
  left: {set: {side: '"left"'}, next: review}
  right: {set: {side: '"right"'}, next: review}
  review:
    join: none
    assign: {email: "{{ request.name }}.{{ left.side or right.side }}@example.org"}
    form: [{name: mark}]
    outcomes: [answered]
    next: joined
  urgent:
    assign: {email: "{{ request.name }}.urgent@example.org"}
    form: [{name: mark}]
    outcomes: [answered, lapsed]
    timeouts: [{after: 3s, do: resume, outcome: lapsed}]
    next: joined
  joined:
    join: all
    next:
      - {to: book, when: request.kind == "booked"}
      - {to: closed, else: true}
  book: {call: book, attempts: 10, retry_after: 1s, next: closed}
  closed: {status: Closed}
