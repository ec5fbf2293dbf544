# An internship agreement: a student, a company tutor and a dean each fill in their part, then sign the same PDF.
# It is made from the Word files beside this one, and sealed with the university's certificate (docs/signatures.md).
# It needs the role "dean", with the right "operate" on this workflow to correct a student's answers.
format: 1
key: internship
title: {en: Internship agreement, fr: Convention de stage}
description:
  en: Tell us about your internship. Your tutor and the dean add their parts, then all three of you sign online.
  fr: Décrivez votre stage. L’entreprise et l’université complètent la convention, puis chacun la signe en ligne.
start: request
applicant: request.email
subject: "{{ request.student }}, {{ request.company }}"
withdrawable: true

steps:
  request:
    title: {en: Your internship, fr: Votre stage}
    form:
      - {name: student, autocomplete: name, label: {en: Full name, fr: Prénom et nom}}
      - {name: email, type: email, label: {en: Email address, fr: Adresse électronique}}
      - {name: course, label: {en: Course and year, fr: Formation et année}}
      - {name: company, label: {en: Host company, fr: Entreprise d’accueil}}
      - {name: tutor, label: {en: Tutor’s full name, fr: Prénom et nom du tuteur}}
      - {name: tutor_email, type: email, label: {en: Tutor’s email address, fr: Adresse électronique du tuteur}}
      - {name: first_day, type: date, label: {en: First day, fr: Premier jour}}
      - {name: last_day, type: date, min: request.first_day, label: {en: Last day, fr: Dernier jour}}
    rules:
      - check: request.tutor_email != request.email
        field: tutor_email
        message:
          en: Give your tutor’s own address, since they sign with it.
          fr: Indiquez l’adresse de votre tuteur, qui lui servira à signer.
    next: host

  host:
    title: {en: The company’s part, fr: Partie de l’entreprise}
    status: {en: With your tutor, fr: En attente de votre tuteur}
    assign: {email: "{{ request.tutor_email }}"}
    show:
      - request.student
      - request.course
      - request.company
      - request.first_day
      - request.last_day
      # Once this part is reopened, these say why.
      - student_signs.objection
      - tutor_signs.objection
    form:
      - {name: duties, type: textarea, label: {en: Duties, fr: Missions confiées}}
      - {name: place, label: {en: Address of the workplace, fr: Adresse du lieu de stage}}
      - {name: hours, type: integer, min: 1, max: 39, label: {en: Hours a week, fr: Heures par semaine}}
      - name: allowance
        type: money
        currency: EUR
        required: false
        label: {en: Monthly allowance, fr: Gratification mensuelle}
    timeouts: &reminders [{after: 4d, do: remind, every: 4d, times: 3}, {after: 15d, do: escalate, to: {role: dean}}]
    next: review

  review:
    title: {en: The university’s part, fr: Partie de l’université}
    status: {en: With the dean, fr: En attente de l’université}
    assign: {role: dean}
    show: [request, host]
    send_back: [request.course, request.first_day, request.last_day]
    form:
      - {name: supervisor, required: [approve], label: {en: Academic supervisor, fr: Enseignant référent}}
      - {name: credits, type: integer, min: 0, max: 30, required: [approve], label: {en: ECTS credits, fr: Crédits ECTS}}
      - {name: reason, type: textarea, required: [refuse], label: {en: Reason for refusing, fr: Motif du refus}}
    outcomes:
      approve: {en: Draw up the agreement, fr: Établir la convention}
      refuse: {en: Refuse, fr: Refuser}
    next: [{to: numbered, when: review.outcome == "approve"}, {to: refused, else: true}]

  numbered:
    title: {en: Numbering, fr: Numérotation}
    number: internships
    restart: yearly
    format: "{year}-{number}"
    digits: 4
    next: agreement

  agreement:
    title: {en: Agreement, fr: Convention}
    document:
      title: {en: Internship agreement, fr: Convention de stage}
      template: {en: internship.en.docx, fr: internship.fr.docx}
    next: student_signs

  student_signs:
    title: {en: Student’s signature, fr: Signature du stagiaire}
    status: {en: Being signed, fr: En cours de signature}
    sign: agreement
    form: &objection
      - name: objection
        type: textarea
        required: [decline]
        label: {en: "If you do not sign, what must change?", fr: "Si vous ne signez pas, que faut-il modifier ?"}
    outcomes: &sign_or_decline
      sign: {en: Sign the agreement, fr: Signer la convention}
      decline: {en: Ask for a change, fr: Demander une modification}
    timeouts: *reminders
    next: [{to: tutor_signs, when: student_signs.outcome == "sign"}, {to: amend, else: true}]

  tutor_signs:
    title: {en: Tutor’s signature, fr: Signature du tuteur}
    sign: agreement
    assign: {email: "{{ request.tutor_email }}"}
    form: *objection
    outcomes: *sign_or_decline
    timeouts: *reminders
    next: [{to: dean_signs, when: tutor_signs.outcome == "sign"}, {to: amend, else: true}]

  amend:
    title: {en: A change was asked for, fr: Une modification est demandée}
    status: {en: With the dean, fr: En attente de l’université}
    assign: {role: dean}
    show: [request, host, student_signs.objection, tutor_signs.objection]
    description:
      en: To change the student’s answers, correct them on the case’s page first. Everyone then signs again.
      fr: Pour modifier les réponses du stagiaire, corrigez-les d’abord dans le dossier. Chacun signe ensuite à nouveau.
    outcomes:
      again: {en: Send it out for signing again, fr: Remettre à la signature}
      reopen: {en: Reopen the company’s part, fr: Rouvrir la partie de l’entreprise}
    next: [{to: agreement, when: amend.outcome == "again"}, {to: host, else: true}]

  dean_signs:
    title: {en: Dean’s signature, fr: Signature du doyen}
    sign: agreement
    assign: {role: dean}
    batch: true
    next: sealed

  sealed:
    title: {en: Seal, fr: Cachet}
    seal: agreement
    next: copies

  copies:
    title: {en: Signed copies, fr: Exemplaires signés}
    notify:
      to: [applicant, "{{ request.tutor_email }}"]
      subject: {en: "Signed: agreement {{ numbered.value }}", fr: "Convention n° {{ numbered.value }} signée"}
      body:
        en: Everyone has signed the internship agreement of {{ request.student }}. Keep the attached file, which is the original.
        fr: La convention de stage de {{ request.student }} est signée. Conservez le fichier joint, qui est l’original.
      attach: [agreement]
    next: signed

  signed:
    title: {en: Signed, fr: Signée}
    status: {en: Signed by everyone, fr: Signée par toutes les parties}
    ending: granted

  refused:
    title: {en: Refused, fr: Refusée}
    status: {en: Refused, fr: Refusée}
    ending: {result: refused, reason: "{{ review.reason }}"}

scenarios:
  - name: All three fill in their part and sign
    moves:
      - start: &student
          student: Student
          email: student@example.org
          course: Chemistry, year 3
          company: Acme
          tutor: Tutor
          tutor_email: tutor@example.org
          first_day: 2027-04-05
          last_day: 2027-06-25
      - &host {answer: host, with: {duties: Water analysis, place: 1 Mill Lane, hours: 35, allowance: 650}}
      - &approve {answer: review, outcome: approve, with: {supervisor: Supervisor, credits: 12}}
      - &student_signs {answer: student_signs, outcome: sign}
      - &tutor_signs {answer: tutor_signs, outcome: sign}
      - answer: dean_signs
      - expect: {ending: granted, status: Signed by everyone}
  - name: The tutor asks for a change, so the student signs again under the same number
    moves:
      - start: *student
      - *host
      - *approve
      - *student_signs
      - {answer: tutor_signs, outcome: decline, with: {objection: It is 28 hours.}}
      - {answer: amend, outcome: reopen}
      - {answer: host, with: {duties: Water analysis, place: 1 Mill Lane, hours: 28}}
      - *approve
      - expect: {parked: student_signs, answers: {numbered.value: 2027-0001}}
      - *student_signs
      - *tutor_signs
      - answer: dean_signs
      - expect: {ending: granted}
  - name: Silence signs nothing
    moves:
      - start: *student
      - *host
      - *approve
      - wait: 2 months
      - expect: {parked: student_signs}
  - name: The dean refuses
    moves:
      - start: *student
      - *host
      - {answer: review, outcome: refuse, with: {reason: The duties are outside the course.}}
      - expect: {ending: refused}
