/*
 * Kueue's fields, by what ignoring them changes. The scopes are the kinds, and "kind" for a kind.
 */
#include "conf/read/ignored/ignored.h"

const struct key_class kueue_key_classes[] = {
    { "ClusterQueue", "spec.admissionChecks spec.admissionChecksStrategy", ON_ACCESS,
      "a job starts once it has its quota, with no check" },
    { "kind", "AdmissionCheck ProvisioningRequestConfig", ON_ACCESS,
      "a job starts once it has its quota, with no check" },
    { "LocalQueue", "spec.stopPolicy", ON_ACCESS,
      "its jobs still start; only a ClusterQueue can be stopped", "None" },
    { "ResourceFlavor", "spec.nodeTaints", ON_ACCESS,
      "jobs that do not tolerate them may use the flavor" },
    { "Cohort", "spec.*.lendingLimit", ON_ACCESS, "all of the cohort's idle quota is lent" },
    { "kind", "ResourceQuota LimitRange", ON_ACCESS,
      "it bounds no job here; write a [limit] section" },
    { "kind", "Role ClusterRole RoleBinding ClusterRoleBinding", ON_ACCESS,
      "any user may submit to a queue that has no `users`" },

    { "ClusterQueue Cohort LocalQueue", "spec.fairSharing", ON_ORDER,
      "jobs go by priority and then by age; see a queue's `fairshare`",
      "{\"weight\":1} {\"weight\":\"1\"}" },
    { "ClusterQueue", "spec.admissionScope", ON_ORDER,
      "past usage does not count; see a queue's `fairshare`", "*NoAdmissionFairSharing*" },
    { "kind", "Configuration", ON_ORDER, "none of the settings of Kueue's manager applies" },
    { "kind", "PriorityClass", ON_ORDER, "only a WorkloadPriorityClass is read from these files" },

    { "ClusterQueue",
      "spec.flavorFungibility.whenCanBorrow spec.flavorFungibility.whenCanPreempt "
      "spec.flavorFungibility.preference",
      ON_PLACEMENT,
      "a job takes the first flavor that fits, borrowing if need be, and preempts last",
      "BorrowingOverPreemption" },
    { "ResourceFlavor", "spec.tolerations", ON_PLACEMENT,
      "a pod tolerates only what it says itself" },
    { "ResourceFlavor", "spec.topologyName", ON_PLACEMENT,
      "jobs are placed by weir's own `topology`" },
    { "kind", "Topology", ON_PLACEMENT, "jobs are placed by weir's own `topology`" },
    { "kind", "MultiKueueConfig MultiKueueCluster", ON_PLACEMENT,
      "no job is sent to another cluster" },

    { "kind", "Namespace ServiceAccount ConfigMap Secret Service Kustomization Workload Job Pod",
      HARMLESS },

    /* weir reads these. They stand here so that a misspelling of one gets a suggestion. */
    { "",
      "ClusterQueue LocalQueue ResourceFlavor Cohort WorkloadPriorityClass spec.cohort "
      "spec.cohortName spec.parent spec.parentName spec.namespaceSelector spec.queueingStrategy "
      "spec.resourceGroups spec.preemption spec.preemption.withinClusterQueue "
      "spec.preemption.reclaimWithinCohort spec.preemption.borrowWithinCohort spec.nodeLabels",
      HARMLESS },
    { 0 },
};
