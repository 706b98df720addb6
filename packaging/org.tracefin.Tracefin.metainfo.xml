<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tracefin.Tracefin</id>
  <name>Tracefin</name>
  <summary>Find the cause of latency spikes in Linux traces</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Tracefin opens trace.dat, ftrace and perf text, uftrace recordings, and Perfetto and Chrome traces. It ranks
      their worst delays, and names the task, interrupt or lock behind each. It records on this machine, or on a
      board over ssh.
    </p>
  </description>
  <launchable type="desktop-id">tracefin.desktop</launchable>
  <provides>
    <binary>tracefin</binary>
    <binary>tracefin-record</binary>
    <mediatype>application/x-trace-cmd</mediatype>
    <mediatype>application/x-perfetto-trace</mediatype>
    <mediatype>application/x-tracefin-view</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
