<%@ page session="false" %>
<%-- A page that allocates as an application does, so that the server collects many times a second. --%>
<table>
<% for (int order = 0; order < 50; order++) { %>
<tr><td><%= String.format("order %d costs %.2f", order, Math.random() * 100) %></td></tr>
<% } %>
</table>
