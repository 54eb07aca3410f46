/*
 * Turns a backup into a spool that waits, sealed, to be resumed. spool/store/backup/restore.h puts
 * the files in place. This gives them their meaning here: it takes the backup's inbox into the
 * journal as a pass would, settles who owns the jobs, and marks every host as awaited.
 *
 * Call backup_open, restoration_run and backup_close. The cluster must not be open yet.
 */
#ifndef WEIR_SPOOL_DISPATCH_HANDOVER_RESTORATION_H
#define WEIR_SPOOL_DISPATCH_HANDOVER_RESTORATION_H

#include "spool/client/admin/transcript.h"
#include "spool/client/cluster.h"
#include "spool/store/backup/backup.h"

/* `force` sets aside a spool that is in the way. The transcript holds only after a success. */
int restoration_run(struct cluster *cluster, struct backup_reader *reader, bool force,
                    struct transcript *transcript);

#endif
