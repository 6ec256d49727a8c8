# An autoscaling Ray cluster on AWS: a CPU head, and spot GPU workers that scale to zero.
# Run `ray up cluster.yaml` from this folder. docs/clusters.md has the steps, and says what has not been tried.
cluster_name: emosift
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # `ray down` deletes the nodes, and their disks with the recordings on them
  # Ray's own security group lets in SSH, and traffic between the nodes. Nothing else is opened.

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # it runs the driver and no trials. Its memory must hold the features twice
    node_config:
      InstanceType: m6i.2xlarge
      ImageId: &image ami-FILL-IN  # Ubuntu 24.04 with the NVIDIA driver; docs/clusters.md has the command that finds it
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200, Encrypted: true}}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 4, GPU: 1}  # four trials of a quarter each
    node_config:
      InstanceType: g5.xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}

file_mounts:
  ~/.ray/auth_token: ~/.ray/auth_token
  ~/emosift/analysis: analysis
  ~/emosift/study: study
  ~/emosift/trainables: trainables
  ~/emosift/constraints.txt: constraints.txt
  ~/emosift/pyproject.toml: pyproject.toml
  ~/emosift/README.md: README.md
rsync_exclude: ["**/__pycache__"]

# These replace Ray's defaults, which would install a nightly build. constraints.txt pins Ray and torch.
setup_commands:
  - sudo apt-get -o DPkg::Lock::Timeout=600 update && sudo apt-get -o DPkg::Lock::Timeout=600 install -y python3-venv
  - python3 -m venv ~/venv
  - grep -q venv/bin ~/.bashrc || echo 'export PATH="$HOME/venv/bin:$PATH" RAY_AUTH_MODE=token' >> ~/.bashrc
  - cd ~/emosift && ~/venv/bin/pip install --constraint constraints.txt '.[embeddings,search]' 'ray[default]' boto3
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_AUTH_MODE=token ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=127.0.0.1 --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; RAY_AUTH_MODE=token ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
