format: 1
key: travel
title: {en: Travel request, fr: Demande de déplacement}
description:
  en: Ask your manager to approve a trip. Above €500, the finance office checks it too.
  fr: Faites approuver un déplacement par votre responsable. Au-delà de 500 €, le service financier le vérifie aussi.
start: request
applicant: request.email
withdrawable: true
steps:
  request:
    title: {en: Request, fr: Demande}
    show: [manager.comment]
    form:
      - {name: email, type: email, autocomplete: email, label: {en: Applicant’s email, fr: Courriel du demandeur}}
      - {name: manager, type: email, label: {en: Manager’s email, fr: Courriel du responsable}}
      - {name: destination, label: {en: Destination, fr: Destination}}
      - {name: amount, type: decimal, min: 0, label: {en: Estimated cost in euros, fr: Coût estimé en euros}}
    next:
      - manager
      - {to: finance, when: request.amount > 500}
  manager:
    title: {en: Manager’s decision, fr: Décision du responsable}
    status: {en: Under review, fr: En cours d’examen}
    assign: {email: "{{ request.manager }}"}
    show: [request]
    form:
      - {name: comment, type: textarea, required: [revise, reject], label: {en: Comment, fr: Commentaire}}
    outcomes:
      approve: {en: Approve, fr: Approuver}
      revise: {en: Send back, fr: Renvoyer pour correction}
      reject: {en: Refuse, fr: Refuser}
    timeouts:
      - {after: 3d, do: remind, every: 1d, times: 2}
      - {after: 10d, do: resume, outcome: reject}
    next:
      - {to: request, when: manager.outcome == "revise", withdraw: true}
      - {to: refused, when: manager.outcome == "reject", withdraw: true}
      - {to: accepted, else: true}
  finance:
    title: {en: Budget check, fr: Contrôle budgétaire}
    assign: {email: finance@example.org}
    show: [request.destination, request.amount]
    outcomes:
      checked: {en: The budget allows it, fr: Le budget le permet}
    next: accepted
  accepted:
    title: {en: Accepted, fr: Acceptée}
    join: all
    status: {en: Accepted, fr: Acceptée}
  refused:
    title: {en: Refused, fr: Refusée}
    status: {en: Refused, fr: Refusée}

scenarios:
  - name: A cheap trip needs only the manager
    moves:
      - start: {email: ada@example.org, manager: bo@example.org, amount: 120}
      - expect: {parked: [manager], status: Under review, mails: [ada@example.org, bo@example.org]}
      - {answer: manager, outcome: approve}
      - expect: {state: completed, status: Accepted}
  - name: A costly trip that is sent back is checked again by both
    moves:
      - start: {email: ada@example.org, manager: bo@example.org, amount: 900}
      - answer: finance
      - {answer: manager, outcome: revise, with: {comment: Take the train.}}
      - expect: {parked: [request]}
      - {answer: request, with: {email: ada@example.org, manager: bo@example.org, amount: 600}}
      - {answer: manager, outcome: approve}
      - expect: {parked: [finance], answers: {request.amount: 600}}
      - answer: finance
      - expect: {state: completed, status: Accepted}
  - name: A silent manager is reminded twice, then the request is refused
    moves:
      - start: {email: ada@example.org, manager: bo@example.org, amount: 900}
      - wait: 9d
      - expect: {mails: [bo@example.org, bo@example.org]}
      - wait: 1d
      - expect: {state: completed, status: Refused, withdrawn: [finance]}
