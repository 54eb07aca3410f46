#include "core/host/claims/notice.h"

#include "core/base/clock.h"
#include "core/host/claims/own_claim.h"
#include "core/host/supervisor/run.h"

/* If this fails, whoever awaits an answer posts again. */
void notice_post(struct run *run)
{
    struct message message = message_of(MESSAGE_NOTICE, run->key);
    run->notice.serial++;
    message.as.notice = run->notice;
    (void)own_claim_append(run, &message, &(struct error){ 0 });
}

void notice_relay(struct notice_told *told, struct run_key key, const struct run_claim *claim,
                  int64_t interval_ms, struct buf *out)
{
    const struct notice *notice = &claim->notice;
    bool overdue = notice->wants && clock_ms() >= told->at + interval_ms;
    if (claim->has_result || (notice->serial == told->serial && !overdue))
        return;
    struct message message = message_of(MESSAGE_NOTICE, key);
    message.as.notice = *notice;
    message_write(out, &message);
    *told = (struct notice_told){ .serial = notice->serial, .at = clock_ms() };
}
