#!/usr/bin/env bash
# Unpacks Debian's Prometheus and Alertmanager into ./servers. Installing them would also start them, on every interface.
set -euo pipefail

mkdir -p servers
cd servers
apt-get download -qq prometheus prometheus-alertmanager
for package in *.deb; do dpkg-deb -x "$package" .; done
rm ./*.deb

# Debian's Alertmanager does not start without its templates, and has no flag for their folder. So the path in this copy
# is replaced by a relative one, which must be of the same length.
ln -sfn usr/share/prometheus/alertmanager alertmanager-template-data
LC_ALL=C sed -i 's|/usr/share/prometheus/alertmanager|servers/alertmanager-template-data|g' usr/bin/prometheus-alertmanager
