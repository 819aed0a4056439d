# yaml-language-server: $schema=./thinkthread.schema.json
#
# The settings of every channel and DM. The keys and values are those of the "config" command. A channel gets the
# built-in values, then "defaults", then "dms" or its own entry, then what was set in chat.
#
# Take the "# " off the lines that you want. "thinkthread doctor" checks this file and gives the id for a name, and
# "refresh" in chat reloads it. See docs/policy.md.

# defaults:
#   instructions: Answer in English.
#   timezone: Europe/Berlin
#   tools: deny web_fetch

# dms:                            # or "dms: off"
#   verbosity: quiet

# channels:
#   C0123ABCD:                    # a channel's id, not its name
#     tools: on web_fetch         # changes what it inherits, as the command would
#     approvers: [U0456EFGH]
#     approvals:
#       - restart_* 2 others

# blocked: [U0789IJKL]
