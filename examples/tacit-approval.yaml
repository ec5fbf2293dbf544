# A planning notice that is approved if the town stays silent for two months.
# The clock counts from the day on which the request arrived, and stops while the file is incomplete.
# It needs the roles "planning", with the right "operate" on this workflow to enter paper requests, and "director",
# with the right "read" for the monthly figures.
format: 1
key: tacit-approval
title: {en: Notice of building works, fr: Déclaration de travaux}
description:
  en: Tell us about small building works. If we have not answered two months after your file arrived, they are approved.
  fr: Déclarez de petits travaux. Sans réponse deux mois après l’arrivée de votre dossier, ils sont autorisés.
start: request
applicant: request.email
subject: "{{ request.works }}, {{ request.site }}"
withdrawable: true

clock:
  after: 2 months
  paused_in: [complete]
  then: silence

reports:
  monthly:
    title: {en: Notices by month, fr: Déclarations par mois}
    by: month
    figures:
      - count
      - {sum: request.area, label: {en: Area in m², fr: Surface en m²}}
      - {median: days_to_decide}
  decisions:
    title: {en: Decisions by kind of works, fr: Décisions par nature de travaux}
    date: decided
    by: [request.works, ending]
    figures:
      - count
      - {count: case.clock == "expired", label: {en: By silence, fr: Par silence}}
      - {median: days_to_decide}
    mail: {role: director}

steps:
  request:
    title: {en: Your works, fr: Vos travaux}
    form:
      - {name: name, label: {en: Full name, fr: Prénom et nom}}
      - {name: email, type: email, label: {en: Email address, fr: Adresse électronique}}
      - {name: site, label: {en: Address of the works, fr: Adresse des travaux}}
      - name: works
        type: choice
        label: {en: Kind of works, fr: Nature des travaux}
        options:
          fence: {en: Fence, fr: Clôture}
          shed: {en: Garden shed, fr: Abri de jardin}
          front: {en: Change to a front, fr: Modification de façade}
      - {name: area, type: decimal, min: 0, max: 1000, label: {en: Area in m², fr: Surface en m²}}
      - {name: plan, type: file, required: false, label: {en: Plan, fr: Plan}}
    confirmation:
      en: If we have not answered by {{ case.due }}, your works are approved.
      fr: Sans réponse de notre part le {{ case.due }}, vos travaux sont autorisés.
    next: review

  review:
    title: {en: Review, fr: Instruction}
    status: {en: Under review, fr: En cours d’instruction}
    assign: {role: planning}
    show: [request, complete]
    form:
      - name: comment
        type: textarea
        required: [incomplete, refuse]
        label: {en: Message to the applicant, fr: Message au demandeur}
    outcomes:
      approve: {en: Approve, fr: Autoriser}
      incomplete: {en: The file is incomplete, fr: Le dossier est incomplet}
      refuse: {en: Refuse, fr: Refuser}
    next:
      - {to: approved, when: review.outcome == "approve"}
      - {to: complete, when: review.outcome == "incomplete"}
      - {to: refused, else: true}

  complete:
    title: {en: Complete your file, fr: Complétez votre dossier}
    status: {en: Incomplete file, fr: Dossier incomplet}
    show: [review.comment]
    mail:
      body:
        en: Your file is incomplete. The time limit is suspended until you complete it, so do not begin the works.
        fr: Votre dossier est incomplet. Le délai est suspendu jusqu’à votre réponse, ne commencez donc pas les travaux.
    form:
      - {name: details, type: textarea, label: {en: What was missing, fr: Les éléments manquants}}
      - {name: document, type: file, required: false, label: {en: Document, fr: Pièce}}
    confirmation:
      en: The time limit runs again. If we have not answered by {{ case.due }}, your works are approved.
      fr: Le délai reprend. Sans réponse de notre part le {{ case.due }}, vos travaux sont autorisés.
    timeouts:
      - {after: 1 month, do: remind}
      - {after: 3 months, do: resume, outcome: abandoned}
    next:
      - {to: abandoned, when: complete.outcome == "abandoned"}
      - {to: new_date, else: true}

  # The receipt gave a date that no longer holds.
  new_date:
    title: {en: New date, fr: Nouvelle date}
    notify:
      to: applicant
      subject: {en: The time limit runs again, fr: Le délai d’instruction reprend}
      body:
        en: We have your reply. If we have not answered by {{ case.due }}, your works are approved.
        fr: Nous avons reçu votre réponse. Sans réponse de notre part le {{ case.due }}, vos travaux sont autorisés.
    next: review

  approved:
    title: {en: Approved, fr: Autorisation}
    status: {en: Approved, fr: Travaux autorisés}
    ending: granted

  silence:
    title: {en: Approved by silence, fr: Autorisation tacite}
    status: {en: Approved by silence, fr: Travaux autorisés tacitement}
    ending:
      result: granted
      tacit: true
      reason:
        en: Your request arrived on {{ case.received }}, and the town had not objected by {{ case.due }}.
        fr: Votre demande est arrivée le {{ case.received }}, et la commune ne s’y était pas opposée le {{ case.due }}.

  refused:
    title: {en: Refused, fr: Refus}
    status: {en: Refused, fr: Travaux refusés}
    ending: {result: refused, reason: "{{ review.comment }}"}

  abandoned:
    title: {en: Never completed, fr: Dossier resté incomplet}
    status: {en: Never completed, fr: Dossier resté incomplet}
    ending:
      result: refused
      reason:
        en: The file was not completed within three months.
        fr: Le dossier n’a pas été complété dans les trois mois.

# Scenarios start on Monday 4 January 2027.
scenarios:
  - name: Two months of silence approve the works
    moves:
      - start: &shed {name: Applicant, email: applicant@example.org, site: 1 Mill Lane, works: shed, area: 12}
      - expect: {clock: running, answers: {case.due: 2027-03-04}}
      - wait: 2 months
      - expect: {parked: [review]}
      - wait: 1d
      - expect: {clock: expired, ending: granted, status: Approved by silence, withdrawn: [review]}
  - name: The clock stops while the file is incomplete
    moves:
      - start: *shed
      - {answer: review, outcome: incomplete, with: {comment: The height is missing.}}
      - wait: 10d
      - expect: {clock: paused}
      - {answer: complete, with: {details: It is 2 m high.}}
      - expect: {clock: running, answers: {case.due: 2027-03-14}}
      - {answer: review, outcome: refuse, with: {comment: It is too high.}}
      - expect: {clock: stopped, ending: refused}
  - name: A paper request counts from the day on which it arrived
    moves:
      - {start: *shed, received: 2026-12-31}
      - expect: {answers: {case.due: 2027-02-28}}
      - {answer: review, outcome: approve}
      - expect: {ending: granted, status: Approved}
  - name: A file that is never completed is refused
    moves:
      - start: *shed
      - {answer: review, outcome: incomplete, with: {comment: The plan is missing.}}
      - wait: 3 months
      - expect: {ending: refused, status: Never completed}
