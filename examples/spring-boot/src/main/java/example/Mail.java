package example;

record Mail(String recipient, String subject) {}
