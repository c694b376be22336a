<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd"
         child.project.url.inherit.append.path="false">
  <modelVersion>4.0.0</modelVersion>

  <!-- The parent inherits from this, not the other way, so importing it sets only our own versions. -->
  <groupId>io.hurray4j</groupId>
  <artifactId>hurray4j-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>hurray4j BOM</name>
  <description>The versions of hurray4j's libraries.</description>

  <!-- .github/central-bundle is given repository.url, and writes it into the POMs that it packs. -->
  <url>${repository.url}</url>
  <scm child.scm.connection.inherit.append.path="false"
       child.scm.developerConnection.inherit.append.path="false"
       child.scm.url.inherit.append.path="false">
    <connection>scm:git:${repository.url}.git</connection>
    <developerConnection>scm:git:${repository.url}.git</developerConnection>
    <url>${repository.url}</url>
  </scm>
  <developers>
    <developer>
      <name>The hurray4j contributors</name>
      <url>${repository.url}</url>
    </developer>
  </developers>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-codec</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-validator</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-formats</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-runtime</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-transport</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-workers</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-spark</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-runtime-contract</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-runtime-cuda</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-runtime-opencl</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.hurray4j</groupId>
        <artifactId>hurray4j-conformance</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Makes each POM whole, with no parent, and signs everything. -->
    <profile>
      <id>central</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>flatten-maven-plugin</artifactId>
            <version>1.7.3</version>
            <executions>
              <execution>
                <phase>process-resources</phase>
                <goals>
                  <goal>flatten</goal>
                </goals>
                <configuration>
                  <flattenMode>ossrh</flattenMode>
                  <updatePomFile>true</updatePomFile>
                  <outputDirectory>${project.build.directory}</outputDirectory>
                  <pomElements>
                    <dependencyManagement>interpolate</dependencyManagement>
                  </pomElements>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-gpg-plugin</artifactId>
            <version>3.2.8</version>
            <executions>
              <execution>
                <goals>
                  <goal>sign</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
