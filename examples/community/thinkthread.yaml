# A community's help channel. README.md says how to run it.

# Anyone can join, so every channel gets only tools that read, and the one that calls a helper.
defaults:
  tools: allow search_docs read_result hand_off
  # A note would reach everyone's answers, so only owners and admins may store things for a channel.
  restrict: [remember, forget, save, schedule, import]
  verbosity: quiet
  budget: 5
  instructions: |
    You answer questions about Lantern, a static site generator.
    Search the docs first, and cite the page that you used. Keep to a few sentences and the commands to run.
    If the docs do not have the answer, hand the question off. Never guess at a flag or a setting.

dms: off

channels:
  # Your help channel or forum. "thinkthread doctor" gives the id for a name.
  100000000000000001:
    listen: on
    # The role or group that takes hand-offs.
    helpers: [100000000000000002]
