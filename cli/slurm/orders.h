/* What scancel and scontrol need to send requests about jobs. Texts live in the pool. */
#ifndef WEIR_CLI_SLURM_ORDERS_H
#define WEIR_CLI_SLURM_ORDERS_H

#include "cli/session.h"
#include "spool/client/control/control.h"

void order_add_selection(struct request *request, const struct selection *selection,
                         struct pool *pool);
/* The jobs are in the order of their ids. */
void order_add_jobs(struct request *request, const struct job_list *jobs, struct pool *pool);

/* A request's target, and why it was refused, in Slurm's words. */
const char *order_target_text(const char *target, struct pool *pool);
const char *order_refusal_text(const struct error *refusal);

/* In a job, which may be about to end itself: lets this command finish first. */
int order_spare_self(struct session *session);
#endif
