# Two replicas report each pool during an upgrade, so every rule takes one value for it.
groups:
  - name: talos-reconcile
    rules:
      - alert: TalosPoolCannotScale
        expr: max by (namespace, pool) (talos_reconcile_can_scale{job="JOB"}) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The pool {{ $labels.namespace }}/{{ $labels.pool }} gets no new workers.
          description: talos-reconcile check {{ $labels.pool }} -n {{ $labels.namespace }} says why.
      - alert: TalosTemplateStale
        expr: >-
          min by (namespace, pool) (talos_reconcile_template_stale{job="JOB"}) == 1
          or max by (namespace, pool) (talos_reconcile_pool_file_valid{job="JOB"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The template of {{ $labels.namespace }}/{{ $labels.pool }} does not follow its cluster or its settings.
          description: The Events of that MachineDeployment say why.
      - alert: TalosCAEndsSoon
        expr: min by (namespace, pool, ca) (talos_reconcile_ca_expiry_timestamp_seconds{job="JOB"}) - time() < 30 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.ca }} CA of {{ $labels.namespace }}/{{ $labels.pool }} ends within 30 days.
          description: Rotate it, or no worker joins after that.
      - alert: TalosRolloutStuck
        expr: max by (namespace, pool) (talos_reconcile_rollout_stuck{job="JOB"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The rollout of {{ $labels.namespace }}/{{ $labels.pool }} has had no new Node for 30 minutes.
          description: It keeps its place, so other pools' rollouts may be waiting.
      - alert: TalosReconcileGone
        expr: absent(talos_reconcile_pools{job="JOB"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The agent JOB does not report.
          description: No template follows its cluster, and the other alerts are silent.
