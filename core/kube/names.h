/* What weir writes on Kubernetes's objects, and looks for there. */
#ifndef WEIR_CORE_KUBE_NAMES_H
#define WEIR_CORE_KUBE_NAMES_H

#define SCHEDULER_NAME "weir"
#define SCHEDULER_NAMES "lsf " SCHEDULER_NAME

#define TAG_JOB_ID "lsf.ibm.com/jobId"
#define TAG_REASON "lsf.ibm.com/pendingReason"
#define TAG_ENDING "lsf.ibm.com/ending" /* a label: the pod is about to be deleted */
#define TAG_ENDED "lsf.ibm.com/ended"   /* why a Job is not to be admitted again */
#define TAG_SPOOL "lsf.ibm.com/spool"   /* a label: this spool made the pod for a job of its own */
#define TAG_SCRIPT "lsf.ibm.com/script"
#define TAG_LOG_AT_RISK "lsf.ibm.com/logAtRisk" /* see node_cuts_logs */
#define TAG_QUEUE_NAME "kueue.x-k8s.io/queue-name"
#define TAG_PEERS "lsf.ibm.com/peers" /* a label: PEERS_SERVICE gives the pod a name in DNS */

#define PEERS_SERVICE "weir-peers"
/* The scheduling gate that holds a pod until it is admitted. */
#define ADMISSION_GATE "kueue.x-k8s.io/admission"

/* A Job counts a pod that is deleted as failed, unless this has been taken off it first. */
#define FINALIZER_OF_JOBS "batch.kubernetes.io/job-tracking"
/* Keeps a pod that weir has made until its result is committed. */
#define FINALIZER_OF_WEIR "lsf.ibm.com/result"

#endif
