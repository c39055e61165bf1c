from notify_app.services import delivering, mailing
from rollbook_core.audit.sealing import SEAL_LISTENERS
from rollbook_core.tenants.jobs.queueing import OUTGOING_QUEUE, chore, job
from rollbook_core.tenants.jobs.runner import SUCCESS_LISTENERS

SEAL_LISTENERS.append(delivering.fan_out)
SUCCESS_LISTENERS.append(delivering.record_finished_job)

job(delivering.SEND, queue=OUTGOING_QUEUE)(delivering.send_due)
chore(due=delivering.deliveries_to_tend)(delivering.tend_deliveries)

job(mailing.MAIL, queue=OUTGOING_QUEUE, tries=12)(mailing.mail_owner)
chore(due=mailing.owed_mail)(mailing.queue_mail)
