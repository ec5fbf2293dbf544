format: 1
key: instances
start: ask
steps:
  ask:
    form: [{name: readers, type: group, fields: [{name: name}]}]
    next: [read, sign]
  read: {for_each: ask.readers, outcomes: [done]}
  sign: {for_each: [head, deputy], outcomes: [done], next: publish}
  publish: {outcomes: [done]}
scenarios:
  - name: 12, 13, 14. Publishing waits for both signatures, and for no reader
    moves:
      - start: {readers: [{name: Ada}, {name: Bo}]}
      - {answer: sign, item: deputy}
      - expect: {parked: [read, read, sign]}
      - {answer: sign, item: head}
      - expect: {parked: [read, read, publish]}
  - name: 15. An instance added on the way is waited for
    moves:
      - start: {readers: [{name: Ada}]}
      - answer: sign
      - {add: sign, item: treasurer}
      - answer: sign
      - expect: {parked: [read, sign]}
      - {answer: sign, item: treasurer}
      - expect: {parked: [read, publish]}
